"""The experiment of the BPR paper (Rendle et al. 2009), on the online-retail file."""

import splits
from harness import parser, prefrank, print_header, print_line

FACTORS = (8, 16, 32, 64, 128)
FACTORED = {
    "BPR-MF": "--model mf --loss bpr --negatives uniform",
    "ALS": "--model als",
}
UNFACTORED = {
    "BPR-kNN": "--model knn --loss bpr --negatives uniform",
    "BPR-kNN, default negatives": "--model knn",
    "Cosine kNN": "--model cosine",
    "Popularity": "--model popularity",
}


def main() -> None:
    options = parser(__doc__).parse_args()
    pairs = splits.core(splits.retail(options.data), 10)
    split = splits.hold_out(pairs, options.cache / "paper", share=None)
    model, plain = options.cache / "paper.prefrank", options.cache / "paper.toml"
    # The paper's models have no weight of popularity, and one chosen for a list's top costs AUC.
    # This one only breaks ties.
    plain.write_text("popularity = 1e-6")

    def auc(flags: str) -> str:
        settings = () if "popularity" in flags else ("--settings", plain)
        prefrank("fit", split.train, *flags.split(), *settings, "-o", model)
        figure = prefrank("evaluate", model, split.test).figures()["auc"]
        return "{value:.3f} ({low:.3f} to {high:.3f})".format_map(figure)

    users, items = pairs["user"].nunique(), pairs["item"].nunique()
    print(f"{users:,} users, {items:,} items, {len(pairs):,} pairs\n")
    print_header(["Factors", *FACTORED])
    for factors in FACTORS:
        print_line([factors, *(auc(f"{flags} --factors {factors}") for flags in FACTORED.values())])
    print()
    print_header(["Model", "Flags", "AUC"])
    for name, flags in UNFACTORED.items():
        print_line([name, f"`{flags}`", auc(flags)])


if __name__ == "__main__":
    main()
