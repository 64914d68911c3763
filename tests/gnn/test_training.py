import copy
import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils import parameters_to_vector

from hypembed import gnn
from hypembed.support.errors import HypembedWarning, InputError

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def loss(model, data, nodes):
    return cross_entropy(model(*data.tensors())[nodes], torch.as_tensor(data.labels[nodes]))


def gradient(model, data, nodes):
    blocks = torch.autograd.grad(loss(model, data, nodes), model.parameters())
    return torch.cat([block.flatten() for block in blocks])


def weights(model):
    return parameters_to_vector(model.parameters()).detach()


def test_the_history_records_the_gaps_from_start_to_end(smooth_run, blocks, split):
    history = smooth_run.history
    assert history.steps.tolist() == [0, 10, 20, 30, 40, 45]
    for row, model in ((0, smooth_run.initial_model), (-1, smooth_run.model)):
        train, test = (loss(model, blocks, nodes).item() for nodes in (split.train, split.test))
        gap = gradient(model, blocks, split.train) - gradient(model, blocks, split.test)
        assert history.loss_gap[row] == pytest.approx(abs(test - train), abs=1e-6)
        assert history.gradient_gap[row] == pytest.approx(gap.norm().item(), rel=1e-4)
    right = smooth_run.predictions == blocks.labels
    assert history.test_accuracy[-1] == pytest.approx(right[split.test].mean())
    assert history.train_accuracy[-1] == pytest.approx(right[split.train].mean())
    assert history.test_accuracy[0] < 0.5 < 0.8 < history.test_accuracy[-1]


def test_algorithm_1_steps_along_one_nodes_gradient(pyg_data):
    data, split = gnn.load_data(pyg_data), gnn.NodeSplit.of(12, train=[0, 4, 8], test=[1, 2])
    model = gnn.Architecture("gcn", 2, hidden=4, power=2)
    runs = [gnn.train(data, model, split, gnn.SGD(steps=steps)) for steps in (1, 2, 3)]
    path = [runs[0].initial_model, *(run.model for run in runs)]
    for step in (1, 2, 3):
        # With q = 2 the activation has P = 2, so t0 = 4.
        slope = (weights(path[step - 1]) - weights(path[step])) * (step + 4)
        options = [gradient(path[step - 1], data, [node]) for node in split.train]
        assert sum(torch.allclose(slope, option, atol=1e-5) for option in options) == 1


def test_step_sizes():
    smooth, plain = gnn.Architecture("gcn", 2, hidden=16, power=1.5), gnn.Architecture("gcn", 2)
    assert gnn.SGD(steps=2).step_sizes(smooth) == pytest.approx([1 / 37, 1 / 38])
    assert gnn.SGD(steps=1, pl_constant=0.5).step_sizes(smooth) == pytest.approx([4 / 145])
    assert gnn.SGD(steps=2).step_sizes(plain) == [1 / 2, 1 / 3]
    assert gnn.SGD(steps=1, offset=9).step_sizes(smooth) == [1 / 10]
    with pytest.warns(HypembedWarning, match="too small"):
        assert gnn.SGD(steps=1).step_sizes(replace(smooth, power=1.001)) == [0]


def test_adam_is_torchs_with_its_defaults(blocks, split):
    run = gnn.train(blocks, "sgc", split, gnn.Adam(steps=5))
    model = copy.deepcopy(run.initial_model)
    optimizer = torch.optim.Adam(model.parameters())
    for _ in range(5):
        optimizer.zero_grad()
        loss(model, blocks, split.train).backward()
        optimizer.step()
    torch.testing.assert_close(weights(run.model), weights(model))


def test_only_training_labels_reach_the_weights(blocks, split):
    hidden = np.full(300, -1)
    hidden[split.train] = blocks.labels[split.train]
    seen, unseen = (
        gnn.train(data, "gcn", split, gnn.Adam(steps=5, batch_size=16), seed=3)
        for data in (blocks, replace(blocks, labels=hidden))
    )
    assert torch.equal(weights(seen.model), weights(unseen.model))
    assert np.isnan(unseen.history.test_accuracy).all()
    assert np.isnan(unseen.history.gradient_gap).all()
    assert gnn.gap_bounds(unseen) == gnn.gap_bounds(seen)


def test_refusals(blocks, split, pyg_data):
    with pytest.raises(InputError, match="split is of 300 nodes, but the data has 12"):
        gnn.train(pyg_data, "gcn", split)
    with pytest.raises(InputError, match="68 of the training nodes have no label"):
        gnn.train(replace(blocks, labels=np.full(300, -1)), "gcn", split)
    with pytest.raises(InputError, match="must be a NodeSplit"):
        gnn.train(blocks, "gcn", split.train)
    with pytest.raises(InputError, match="optimizer must be"):
        gnn.train(blocks, "gcn", split, "adam")
    with pytest.raises(InputError, match="diverged"):
        gnn.train(blocks, "sgc", split, gnn.Adam(steps=2, rate=1e30))
    with pytest.raises(InputError, match="unknown device"):
        gnn.train(blocks, "gcn", split, device="gpu")
    with pytest.raises(InputError, match='device="cpu"'):
        gnn.train(blocks, "gcn", split, device="cuda:99")


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize("model", ["gcn", "gcnii", "sgc", "appnp", "gprgnn", "gat"])
def test_cuda_agrees_with_the_cpu(blocks, model):
    on_cpu, on_cuda = (
        gnn.compare(blocks, model, seeds=1, optimizer=gnn.Adam(steps=5), device=device)[0].summary()
        for device in ("cpu", "cuda")
    )
    for figure in ("test_loss", "gradient_gap", "lipschitz", "loss_gap_bound"):
        assert on_cuda[figure] == pytest.approx(on_cpu[figure], rel=1e-2)


def test_every_result_is_exported_and_gives_plain_values(smooth_run, blocks, split):
    (compared,) = gnn.compare(blocks, "sgc", seeds=1, optimizer=gnn.Adam(steps=1))
    bounds, trial = gnn.gap_bounds(smooth_run), compared.trials[0]
    rates = gnn.sgd_rates(10, train=10, test=10, exponent=1)
    results = [smooth_run, smooth_run.history, bounds, bounds.loss_gap, bounds.constants, rates]
    for result in [*results, compared, trial, trial.certificate]:
        assert getattr(gnn, type(result).__name__) is type(result)
        assert json.loads(json.dumps(result.as_dict())) == result.as_dict()
    assert smooth_run["history"]["loss_gap"] == smooth_run.history.loss_gap.tolist()
    assert trial["certificate"]["vacuous"] == trial.certificate.vacuous


def test_a_rate_past_float32_and_a_device_with_no_values_are_refused(blocks, split):
    with pytest.raises(InputError, match="would overflow the weights"):
        gnn.Adam(rate=1e300)
    with pytest.raises(InputError, match="too large for a float"):
        gnn.Adam(rate=10**400)
    with pytest.raises(InputError, match="cannot compute in float64 on meta"):
        gnn.train(blocks, "sgc", split, device="meta")


def test_a_splitter_draws_the_split_of_each_seed(blocks):
    splitter, brief = gnn.RandomNodes(0.5, 0.2), gnn.Adam(steps=1)
    (result,) = gnn.compare(blocks, "sgc", split=splitter, seeds=2, seed=3, optimizer=brief)
    run = gnn.train(blocks, "sgc", splitter, brief, seed=4)
    known = round(0.5 * blocks.node_count)
    for drawn in (*result.trials, run):
        order = np.random.default_rng(drawn.seed).permutation(blocks.node_count)
        assert set(drawn.split.test) == set(order[known:])
        assert set(drawn.split.holdout) == set(order[: round(0.2 * known)])
