"""The cases of tests/e2e that hold on both systems, with this folder's fixtures."""

from e2e.test_packages import *  # noqa: F403
