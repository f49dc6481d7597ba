"""Plugins that add options must be loaded before the tests are."""

import pytest

pytest.register_assert_rewrite("support")
pytest_plugins = ["support.guest"]
