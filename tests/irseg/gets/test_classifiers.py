import numpy as np
import pytest
import torch
from sklearn.svm import SVC

from irseg.gets.classifiers import Svm, empty_bucket_rule
from irseg.gets.windows import WindowNetwork
from irseg.weights import frozen, save_weights


def test_the_rule_allows_two_empty_buckets():
    histograms = np.tril(np.ones((10, 10)))
    assert (empty_bucket_rule(histograms) > 0).tolist() == [False] * 7 + [True] * 3


@pytest.mark.parametrize(("kernel", "name"), [("linear", "linear"), ("gaussian", "rbf"), ("polynomial", "poly")])
def test_a_stored_svm_scores_as_scikit_learns(kernel, name, tmp_path, device):
    random = np.random.default_rng(0)
    is_text = np.arange(300) < 40
    histograms = np.float32([random.dirichlet(np.full(10, 3 if text else 0.5)) for text in is_text])
    save_weights(Svm().fit(histograms, is_text, kernel, 0.7, 2), "svm", tmp_path / "svm", {})
    theirs = SVC(C=2, kernel=name, degree=10, gamma=0.7, coef0=1, class_weight="balanced").fit(histograms, is_text)
    ours = frozen(Svm, "svm", str(tmp_path / "svm"), device)(torch.from_numpy(histograms).to(device))
    assert ours.cpu().numpy() == pytest.approx(theirs.decision_function(histograms), abs=0.01)


def test_sliding_scores_the_window_around_each_pixel(device):
    torch.manual_seed(0)
    network, grey = WindowNetwork(2).to(device), torch.rand(50, 61, device=device)
    logits = network.slide(grey, 3)
    assert logits.shape == (17, 21, 2)
    torch.testing.assert_close(logits[7, 10], network(grey[None, 7:35, 16:44])[0], atol=1e-4, rtol=0)
