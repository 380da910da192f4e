"""Fit and recommend on a Dask cluster. It needs `pip install "prefrank[dask]"`.

    model = prefrank.dask.fit(client, "events/", epochs=40)
    prefrank.dask.recommend(client, model, "lists/", k=20)

Dask does the scheduling, transport and retries. The model is the one that one machine would fit.
"""

from importlib.util import find_spec

if find_spec("distributed") is None:
    raise ImportError('prefrank.dask needs Dask; run: pip install "prefrank[dask]"')

from ._fit import fit
from ._recommend import recommend

__all__ = ["fit", "recommend"]
