"""Today's releases of much-used packages, as their installer leaves them, raise no alarm."""

import pytest
from support import packages
from support.lab import findings

STACKS = {
    "language": "torch transformers datasets accelerate peft sentence-transformers diffusers timm lightning",
    "analysis": "pandas polars scikit-learn xgboost lightgbm statsmodels seaborn plotly jupyterlab dask "
    "xarray numba",
    "tracking": "mlflow wandb optuna tensorboard hydra-core dvc pytest ray[tune]",
    "serving": "gradio streamlit fastapi[standard] openai langchain chromadb onnxruntime "
    "opencv-python-headless",
}


@pytest.mark.parametrize("stack", STACKS)
def test_a_fresh_install_raises_no_alarm(lab, stack):
    prefix = packages.newest(lab, STACKS[stack])
    report = lab.check(prefix, "--depth", "run")
    counts = report["environments"][0]["target_counts"]
    print(counts, *[each["summary"] for each in findings(report, ["note"])], sep="\n")
    assert [each["summary"] for each in findings(report, ["error", "warning"])] == []
    assert counts["working"] > 50
