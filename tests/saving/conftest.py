import shutil

import pytest

from difframan import DiffRamanClassifier


@pytest.fixture(scope="session")
def saved_models(saved_pipeline, tiny_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classifier")
    DiffRamanClassifier(random_state=0).fit(tiny_data).save_pretrained(folder)
    return {"pipeline": saved_pipeline, "classifier": folder}


@pytest.fixture(params=["pipeline", "classifier"])
def kind(request):
    return request.param


@pytest.fixture
def model(kind, saved_models, tmp_path):
    """A saved model of each kind, free to be spoilt."""
    return shutil.copytree(saved_models[kind], tmp_path / "mon modèle")


@pytest.fixture
def use(kind, tiny_data):
    """Loads a model of that kind, and gives the names and the numbers that it comes up with."""
    import torch

    from difframan import DiffRamanPipeline

    def generate(source, **options):
        pipe = DiffRamanPipeline.from_pretrained(source, **options)
        pipe.set_progress_bar_config(disable=True)
        out = pipe(generator=torch.Generator().manual_seed(0))
        return out.labels.tolist(), [out.wavenumbers.tolist(), *out.spectra.tolist()]

    def identify(source, **options):
        classifier = DiffRamanClassifier.from_pretrained(source, **options)
        table = classifier.identify(tiny_data[::8], all_probabilities=True)
        return classifier.classes_.tolist(), table.select_dtypes("number").to_numpy().tolist()

    return {"pipeline": generate, "classifier": identify}[kind]
