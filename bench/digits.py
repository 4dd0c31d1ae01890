"""The chi-squared kernel map beside the plain linear SVM, on optdigits."""

import json

import numpy as np
import pandas as pd
from harness import DATA, WORK, rarebit
from scipy.io import arff

TRAINING_RECORDS = 3823  # the authors' split: the rest are by other writers


def run() -> None:
    rows = pd.DataFrame(arff.loadarff(DATA / "optdigits" / "optdigits.arff")[0])
    digit = rows.pop("Class").astype(int).to_numpy()
    np.save(WORK / "train.npy", rows[:TRAINING_RECORDS].to_numpy() / 16)
    np.save(WORK / "test.npy", rows[TRAINING_RECORDS:].to_numpy() / 16)
    print("\n| Features | Test errors of 1,797 | Accuracy |\n|---|---|---|")
    for name, flags in {"as they are": [], "kchi2, order 1": ["--homkermap"], "kchi2, order 2": ["--order", "2"]}.items():
        scores = []
        for wanted in range(1, 11):
            np.save(WORK / "labels.npy", np.where(digit[:TRAINING_RECORDS] == wanted, 1, -1))
            trained = rarebit("svm", WORK / "train.npy", "--labels", WORK / "labels.npy", "--lambda", 1e-3, "--epsilon", 1e-5, *flags)
            (WORK / "svm.json").write_text(json.dumps(trained))
            rarebit("svm", WORK / "test.npy", "--solver", "none", "--model", WORK / "svm.json", "--scores", WORK / "scores.txt")
            scores.append(np.loadtxt(WORK / "scores.txt"))
        wrong = np.argmax(scores, axis=0) + 1 != digit[TRAINING_RECORDS:]
        print(f"| {name} | {wrong.sum()} | {1 - wrong.mean():.1%} |")
