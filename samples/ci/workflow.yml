# A GitHub Actions workflow that tests a CMake CUDA project with no GPU. Copy it into the project's
# .github/workflows/, and set two variables of the repository: HEDDLE_URL, a git URL of heddle's
# source, and HEDDLE_COMMIT, the commit to use.
name: CUDA tests on the CPU

on: [push, pull_request]

permissions:
  contents: read

env:
  HEDDLE_URL: ${{ vars.HEDDLE_URL }}
  HEDDLE_COMMIT: ${{ vars.HEDDLE_COMMIT }}
  CUDA_VERSION: 13.0.2

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install the tools
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git cmake make

      - uses: actions/checkout@v4

      - name: Fetch heddle
        run: |
          git clone --no-checkout "$HEDDLE_URL" /opt/heddle
          git -C /opt/heddle checkout --detach "$HEDDLE_COMMIT"

      - uses: actions/cache@v4
        id: package
        with:
          path: /opt/heddle/build-release/heddle_*.deb
          key: heddle-debian-12-${{ runner.arch }}-${{ env.HEDDLE_COMMIT }}

      - name: Build heddle's package
        if: steps.package.outputs.cache-hit != 'true'
        run: bash /opt/heddle/scripts/package.sh

      - name: Install heddle and nvcc
        run: |
          apt-get install --yes --no-install-recommends /opt/heddle/build-release/heddle_*.deb
          bash /opt/heddle/scripts/install-nvcc.sh /opt/cuda "$CUDA_VERSION"
          echo /opt/cuda/bin >>"$GITHUB_PATH"

      - name: Build the project
        run: |
          heddle run -- cmake -B build-cpu
          heddle run -- cmake --build build-cpu --parallel "$(nproc)"

      - name: Test it
        run: heddle run -- ctest --test-dir build-cpu --output-on-failure --no-tests=error

      - name: Test it for memory errors and races
        run: heddle run --check -- ctest --test-dir build-cpu --output-on-failure
