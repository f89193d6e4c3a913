# The package's dependencies and its lab extra, from conda-forge. postBuild installs the package.
name: dialogkit-binder
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - gensim>=4.4
  - huggingface_hub
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4
  - keras>=3.10
  - matplotlib-base>=3.9
  - numba>=0.60
  - numpy>=2
  - onnxruntime>=1.20
  - openpyxl>=3.1
  - pandas>=2.2
  - platformdirs
  - pooch>=1.8
  - psutil
  - pyarrow>=15
  - rapidfuzz>=3
  - safetensors
  - scikit-learn>=1.5
  - scipy>=1.13
  - setuptools<81
  - tensorflow-cpu>=2.19
  - tensorflow-hub>=0.16
  - threadpoolctl>=3
  - tokenizers>=0.21,<1
  - tqdm>=4.66
  - webencodings
  - pip:
      - kmedoids>=0.5
      - py3langid>=0.3
