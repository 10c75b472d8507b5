import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from difframan.training import Run, Schedule
from difframan.training.loop import fit


@settings(max_examples=10)
@given(count=st.integers(1, 200), size=st.integers(8, 64))
def test_each_epoch_takes_each_row_once(count, size):
    class Recorder(torch.nn.Linear):
        def forward(self, rows):
            seen.append(rows)
            return self.weight.sum()

    seen, batches = [], -(-count // size)
    fit(Recorder(1, 1), [torch.arange(count)], Schedule(2 * batches, size), Run(), "rows")
    for epoch in (seen[:batches], seen[batches:]):
        assert sorted(torch.cat(epoch).tolist()) == list(range(count))
    assert max(map(len, seen)) <= size


def test_the_loop_finds_the_least_squares_solution_even_under_no_grad():
    class Regression(torch.nn.Linear):
        def forward(self, x, y):
            return (super().forward(x) - y).square().mean()

    x, y = torch.randn(2, 64, 3, generator=torch.Generator().manual_seed(0))
    model = Regression(3, 3, bias=False)
    with torch.no_grad():
        fit(model, (x, y), Schedule(300, 64, 0.05, anneal=True), Run(), "line")
    torch.testing.assert_close(model.weight.T, torch.linalg.lstsq(x, y).solution, atol=1e-3, rtol=0)
