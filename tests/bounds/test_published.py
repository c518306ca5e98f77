"""Named methods against values computed independently at 30 digits. `delta` is the one inside each formula."""

import json
import math
import pathlib

import numpy as np
import pytest

import tailbound as tb
from tailbound.numerics.special import log_upper_gamma

ENTRIES = json.loads(pathlib.Path(__file__).with_name("published_values.json").read_text())
PAPER = "attia-koren"


def poisson(rate):
    return lambda lam: rate * (math.expm1(lam) - lam)


def bernoulli_mean(p, n):
    psi = tb.LogMGF(lambda lam: np.logaddexp(math.log(1 - p) - lam * p, math.log(p) + lam * (1 - p)))
    return tb.mean_of(psi, n, "chernoff")


def gaussian(proxy):
    return tb.SubGaussian(math.sqrt(proxy))


def proxy_of(bound):
    return bound.radius(math.exp(-0.5), "upper") ** 2


def rayleigh(sigma):
    return tb.SubWeibull(gamma=2, sigma=sigma)


def extremal_tail(gamma, sigma):
    return tb.ExtremalLaw(gamma, sigma).tail


def theorem_1(delta, n=1, method=PAPER, **tail):
    return tb.reduction_bound(tb.SubWeibull(**tail), n, delta, method)


CALLS = {
    "paper.def1.tail": lambda t, **tail: tb.max_of(tb.SubWeibull(**tail), 1, "union").probability(t),
    "paper.lemma1.B": theorem_1,
    "paper.lemma1.r": lambda **given: theorem_1(**given) / 4,
    "paper.theorem1.B": theorem_1,
    "derived.lemma1.B_star": lambda **given: theorem_1(method="best", **given),
    "derived.theorem1.B_star": lambda **given: theorem_1(method="best", **given),
    "derived.second_moment": lambda **law: tb.ExtremalLaw(**law).var(),
    "paper.lemma2.exact_integral": lambda s, x: math.exp(log_upper_gamma(s, x)),
    "paper.theorem2.azuma": lambda B, n, delta: tb.sum_of(tb.BoundedNoise(B), n, "azuma").radius(delta, "upper"),
    "paper.theorem3.azuma_light": lambda n, delta, **tail: tb.sum_of(tb.SubWeibull(**tail), n, PAPER).radius(
        2 * delta, "upper"
    ),
    "paper.max.upper_centred": lambda sigma, n, delta: tb.max_of(rayleigh(sigma), n, PAPER).radius(delta),
    "derived.max.union": lambda sigma, n, delta: tb.max_of(rayleigh(sigma), n, "union").radius(delta),
    "paper.max.tightness_threshold": lambda sigma, n, delta: tb.ExtremalLaw(2, sigma).isf(delta / (2 * n)),
    "paper.max.exceedance_exact": lambda n, delta: tb.ExtremalLaw(2, 1).max_exceedance(math.log(n / delta) ** 0.5, n),
    "paper.lemma3.threshold": lambda delta, **law: tb.reduction_floor(extremal_tail(**law), 1, delta, PAPER),
    "derived.lemma3.sharp": lambda delta, **law: tb.reduction_floor(extremal_tail(**law), 1, delta),
    "notes.prop6.1.markov": lambda mean, eps: tb.markov(mean, eps),
    "notes.prop6.2.chernoff_gaussian": lambda mu, var, lam, eps: tb.chernoff(lambda x: var * x * x / 2, eps - mu, lam),
    "notes.prop6.3.tail_poisson": lambda rate, eps: tb.chernoff(poisson(rate), eps),
    "notes.prop6.3.lower_tail_poisson": lambda rate, eps: tb.sum_of(
        tb.LogMGF(poisson(rate)), 1, "chernoff"
    ).probability(eps, "lower"),
    "notes.lemma6.4.tail_bernoulli": lambda p, n, eps: bernoulli_mean(p, n).probability(eps, "upper"),
    "notes.lemma6.4.radius_bernoulli": lambda p, n, delta: bernoulli_mean(p, n).radius(delta, "upper"),
    "notes.hoeffding_lemma.proxy": lambda a, b: tb.Bounded(a, b).variance_proxy,
    "notes.hoeffding_lemma.centred_mgf": lambda a, b, lam: np.exp(
        gaussian(tb.Bounded(a, b).variance_proxy).log_mgf(lam)
    ),
    "notes.def6.5.mgf": lambda proxy, lam: np.exp(gaussian(proxy).log_mgf(lam)),
    "notes.prop6.6.tail": lambda proxy, eps: tb.sum_of(gaussian(proxy), 1, "hoeffding").probability(eps, "upper"),
    "notes.prop6.6.radius": lambda proxy, delta: tb.sum_of(gaussian(proxy), 1, "hoeffding").radius(delta, "upper"),
    "notes.prop6.6.radius_two_sided": lambda proxy, delta: tb.sum_of(gaussian(proxy), 1, "hoeffding").radius(delta),
    "notes.prop6.7.proxy": lambda sigma: rayleigh(2**0.5 * sigma).variance_proxy,
    "notes.prop6.7.mgf": lambda sigma, lam: np.exp(gaussian(rayleigh(2**0.5 * sigma).variance_proxy).log_mgf(lam)),
    "notes.linear_combination.proxy": lambda weights, proxies: proxy_of(
        tb.sum_of(map(gaussian, proxies), method="hoeffding", weights=weights)
    ),
    "notes.cor6.8.tail": lambda proxy, n, eps: tb.mean_of(gaussian(proxy), n, "hoeffding").probability(eps, "upper"),
    "notes.cor6.8.radius": lambda proxy, n, delta: tb.mean_of(gaussian(proxy), n, "hoeffding").radius(delta, "upper"),
    "notes.lemma6.10.proxy": lambda proxies: tb.sum_of(map(gaussian, proxies), method="azuma").variance_proxy,
    "notes.theorem6.11.proxy": lambda diffs: tb.mcdiarmid(diffs).variance_proxy,
    "notes.theorem6.11.tail": lambda diffs, eps: tb.mcdiarmid(diffs).probability(eps, "upper"),
    "notes.theorem6.11.radius": lambda diffs, delta: tb.mcdiarmid(diffs).radius(delta, "upper"),
}
LEMMA_2 = [entry for entry in ENTRIES if entry["result"] == "paper.lemma2.bound"]


@pytest.mark.parametrize("entry", [each for each in ENTRIES if each not in LEMMA_2], ids=lambda each: each["result"])
def test_published_value(entry):
    # LogMGF keeps a table of psi and joins its points by chords, which errs on the safe side.
    room = 1e-5 if entry["result"].startswith(("notes.prop6.3", "notes.lemma6.4")) else 1e-9
    value, published = CALLS[entry["result"]](**entry["params"]), entry["value"]
    assert published - 1e-9 * abs(published) <= value <= published + room * abs(published)


@pytest.mark.parametrize("entry", LEMMA_2)
def test_the_integral_that_replaces_lemma_2_is_below_it(entry):
    assert math.exp(log_upper_gamma(**entry["params"])) < entry["value"]
