"""Numbers where there is no formula. Nothing here knows any statistics.

| to find | call |
|---|---|
| a formula's values at many points | `floats.on_arrays(formula, context, at)` |
| its values for all its indices, with vectors and matrices | `indexed.OverIndices(context).members(formula, indices)` |
| where rounds of updates settle | `iteration.iterate(round, height, start)` |
| bounds on it over many intervals | `enclosures.enclose(formula, context, at)` |
| an integral or a sum, with moments and quantiles | `quadrature.integrate(kernel, context, ranges)` |
| the average of a function under a kernel | `quadrature.average(function, kernel, context, ranges)` |
| the peaks of a function | `search.search(Objective.of(formula, context, ranges))`, or `Objective(f, low, high)` |
| the peak above one starting point | `ascent.ascend(objective, start)` |
| a gradient and a Hessian | `objective.derivatives(point)` |
| where a monotone function crosses zero | `roots.root(f, low, high)` |
| a quantile of a standard kernel | `quantiles.quantile(family, arguments, low, high, level)` |

`roots` and `quantiles` are plain Python. The other modules load NumPy, so import them where they are used.
"""
