"""Covariances under priors, and probabilities by class, with too few rows and empty classes among them."""

import numpy as np
from scipy import special, stats

from .case import against
from .vectors import design, free_entries

NO_VALUE = {"none"}


def covariance(seed):
    """Each prior is det(S)^(-(ν + d + 1)/2) exp(-tr(V S⁻¹)/2) for some ν and V, and so is the posterior."""
    random = np.random.default_rng(seed)
    (rows, d), has_mean = (x := design(random)).shape, random.random() < 0.5
    kind = random.choice(["inverse", "precision", "flat", "reference"])
    nu, scale = d - 1 + random.choice([0.5, 1, 4]), np.eye(d) + random.integers(0, 3)
    law = f"x ~ MVN({'mu' if has_mean else 0}, {'precision=S' if kind == 'precision' else 'S'}); S ~ "
    law += {
        "inverse": f"InverseWishart({nu}, {scale.tolist()})",
        "precision": f"Wishart({nu}, {scale.tolist()})",
        "flat": "Flat()",
        "reference": "improper(det(S)^(-(d + 1)/2))",
    }[kind]
    if kind != "inverse":
        nu, scale = {"flat": (-d - 1, 0 * scale), "reference": (0, 0 * scale)}.get(kind) or (nu, np.linalg.inv(scale))
    centred = x - has_mean * x.mean(axis=0)
    scale, freedom = scale + centred.T @ centred, nu + rows - has_mean

    def expected():
        if freedom <= d - 1 or free_entries(scale):
            return dict.fromkeys(("posterior", "mmse.S"), NO_VALUE)
        if kind == "precision":
            count = nu + rows - d - 1
            mode = count * np.linalg.inv(scale) if count > 0 else NO_VALUE
            return {"mmse.S": stats.wishart(freedom, np.linalg.inv(scale)).mean(), "map.S": mode}
        mean = stats.invwishart(freedom, scale).mean() if freedom > d + 1 else NO_VALUE
        return {"mmse.S": mean, "map.S": scale / (nu + rows + d + 1)}

    return against(f"{law}{'; mu ~ Flat()' * has_mean}; x = {x.tolist()}", expected)("mmse.S")


def categories(seed):
    random = np.random.default_rng(seed)
    size, kind = random.choice([4, 7, 12]), random.choice(["chain", "words", "counts", "prior"])
    labels, values = (np.append(random.integers(1, top + 1, size), top) for top in (2, 3))
    tallies = random.multinomial(4, [0.5, 0.3, 0.2], size + 1) if kind in ("counts", "prior") else np.eye(3)[values - 1]
    if kind == "prior":
        alpha = random.choice([0.5, 1, 3], 3)
        total = alpha + tallies.sum(axis=0)
        evidence = special.gammaln(5) * len(tallies) - special.gammaln(tallies + 1).sum()
        evidence += sum(s * (special.gammaln(a).sum() - special.gammaln(a.sum())) for s, a in ((1, total), (-1, alpha)))
        mode = (total - 1) / (total - 1).sum() if total.min() >= 1 else NO_VALUE
        expected = {"mmse.p": stats.dirichlet(total).mean(), "map.p": mode, "log_evidence": evidence}
        text = f"x ~ Multinomial(4, p); p ~ Dirichlet({alpha.tolist()}); x = {tallies.tolist()}"
        return against(text, lambda: expected)(*expected)
    if kind == "chain":
        labels, tallies, text = values[:-1], tallies[1:], f"x[t] ~ Categorical(q[x[t-1]]); x = {values.tolist()}"
    else:
        law, data, new = ("Categorical(", values, 1) if kind == "words" else ("Multinomial(4, ", tallies, [2, 2, 0])
        text = f"c[n] ~ Categorical(p); x[n] ~ {law}q[c[n]]); c = {labels.tolist()}; x = {data.tolist()}"
        text += f"; classify x = {new}"
    counts = np.array([tallies[labels == k].sum(axis=0) for k in range(1, 4 if kind == "chain" else 3)])
    if not counts.sum(axis=1).all():
        return against(text, lambda: {"mle.q": {"not unique"}})("mle.q")
    expected = {"mle.q": (q := counts / counts.sum(axis=1, keepdims=True))}
    if kind != "chain":
        joint = np.bincount(labels)[1:] * (q[:, 0] if kind == "words" else stats.multinomial.pmf(new, 4, q))
        expected["class_probability"] = joint.max() / joint.sum() if joint.any() else NO_VALUE
    return against(text, lambda: expected)(*expected)
