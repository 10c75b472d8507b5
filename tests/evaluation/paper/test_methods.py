from difframan.evaluation.paper import Design
from difframan.evaluation.paper.methods import paper_methods, variant
from difframan.pipelines.scheduling import check_steps, ddpm
from difframan.training import PAPER


def test_variants_change_only_what_they_name():
    methods = paper_methods(Design())

    def recipe(**changes):
        return methods[variant(**changes)].generator.build().preset

    assert variant(d=16, k=1024, T=500) == "paper" and recipe() == PAPER
    vqvae = recipe(d=8, k=256).vqvae
    assert (vqvae["latent_channels"], vqvae["num_vq_embeddings"]) == (8, 256)
    for steps in (100, 1000):
        scheduler = ddpm(recipe(T=steps).noise_schedule)
        assert len(scheduler.betas) == recipe(T=steps).inference_steps == steps
        assert scheduler.alphas_cumprod[-1] < 0.01
        check_steps(scheduler, steps)
