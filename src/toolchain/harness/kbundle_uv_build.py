"""Stands for the package uv_build, which uv does not install because it has the same backend built in."""

import subprocess


def build_wheel(wheel_directory: str) -> str:
    command = ["uv", "build-backend", "build-wheel", wheel_directory]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1]
