"""New items of `retail`, by their price, their words, and their descriptions' embeddings.

It needs sentence-transformers, which downloads all-MiniLM-L6-v2.
"""

import argparse
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from harness import Line, apart, cached, parser, prefrank, print_table

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def embed(source: Path, path: Path) -> None:
    from sentence_transformers import SentenceTransformer

    items = pd.read_csv(source, dtype={"item": str}, keep_default_na=False)
    items["vector"] = list(SentenceTransformer(ENCODER).encode(items["description"].tolist()))
    items["new"] = ["no" if zlib.crc32(item.encode()) % 5 else "yes" for item in items["item"]]
    items.to_parquet(path)


def new_items(features: str, options: argparse.Namespace) -> Iterator[Line]:
    """A fifth of the items lose every training event, and the test period is judged among those."""
    folder, model = options.data / "retail", options.cache / "vectors.prefrank"
    write = partial(apart, embed, folder / "items.csv.gz")
    items = cached(options.cache / "retail-vectors.parquet", write)
    new = pd.read_parquet(items).query("new == 'yes'")["item"]
    train = pd.read_csv(folder / "train.csv.gz", dtype=str)
    old = train[~train["item"].isin(new)]
    log = cached(options.cache / "retail-old.csv", partial(old.to_csv, index=False))
    fit = prefrank("fit", log, "--items", items, "--item-features", features, "-o", model)
    figures = prefrank("evaluate", model, folder / "test.csv.gz", "--where", "new=yes").figures()
    figure = "{value:.3f} ({low:.3f} to {high:.3f})".format(**figures["ndcg@20"])
    yield features, figure, f"{fit.seconds:.0f} s"


ROWS = {
    features: partial(new_items, features)
    for features in ("price", "price,description", "price,vector", "price,description,vector")
}

if __name__ == "__main__":
    print_table(("Learnt from", "NDCG@20", "Fit"), ROWS, parser(__doc__, ROWS).parse_args())
