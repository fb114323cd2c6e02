import os
from pathlib import Path

import pytest
from test_peers import paperdeck


@pytest.fixture(scope="session")
def sciduet(tmp_path_factory):
    if "PAPERDECK_TEST_DATA" not in os.environ:
        pytest.skip("needs PAPERDECK_TEST_DATA")
    dataset = tmp_path_factory.mktemp("data") / "sciduet"
    published = Path(os.environ["PAPERDECK_TEST_DATA"], "sciduet")
    paperdeck("data", "import", "sciduet", published, "-o", dataset)
    return dataset
