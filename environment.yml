# conda env create -f environment.yml
# The libraries come from pip, at their tested versions: conda-forge has no TensorFlow 2 for Windows.
name: dialogkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --prefer-binary
      - --constraint constraints.txt
      - --editable .[lab]
