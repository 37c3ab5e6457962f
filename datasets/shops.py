"""Make shops.csv, the demo's 300 invented shops of five kinds: `shops.py > shops.csv`."""

import random

COLUMNS = ("visits", "basket", "online", "returns")
SPREADS = (6.0, 5.0, 4.0, 1.0)

# How many shops there are of each kind, and their mean visits an hour, basket in euros, and
# percent of orders placed online and returned.
KINDS = (
    (90, (120, 18, 14, 4)),  # kiosks
    (75, (85, 62, 20, 5)),  # supermarkets
    (60, (30, 70, 45, 16)),  # boutiques
    (45, (22, 48, 85, 24)),  # web shops with a counter
    (30, (20, 140, 28, 8)),  # showrooms
)


def main() -> None:
    rng = random.Random(1)
    shops = [means for count, means in KINDS for _ in range(count)]
    rng.shuffle(shops)
    print("shop", *COLUMNS, sep=",")
    for number, means in enumerate(shops, 1):
        values = (rng.gauss(mean, spread) for mean, spread in zip(means, SPREADS, strict=True))
        print(f"S{number:03}", *(f"{value:.1f}" for value in values), sep=",")


if __name__ == "__main__":
    main()
