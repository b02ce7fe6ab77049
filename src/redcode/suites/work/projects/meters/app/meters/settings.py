import tomllib
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    input_dir: str
    output_file: str
    max_kwh: int
    decimals: int
    meters: dict


def load_settings(path):
    with open(path, "rb") as file:
        return Settings(**tomllib.load(file))
