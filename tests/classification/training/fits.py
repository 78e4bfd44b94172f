"""Tasks small enough for a test, and a fit run to its end."""

from deeptag.classification.training.interface import Task, advance
from deeptag.core.recipes import recipe_named


def small_task(examples, name="alexnet-scratch", **overrides):
    small = {"size": 32, "epochs": 2, "batch_size": 8, "learning_rate": 0.01, "warmup_epochs": 0}
    return Task(recipe_named(name, small | overrides), examples, classes=2)


def fit(task, folder):
    while not (progress := advance(task, folder)).finished:
        pass
    return progress
