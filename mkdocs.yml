site_name: tailbound
theme: readthedocs
strict: true
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - choosing.md
  - assumptions.md
  - Guides:
      - guides/latency-gate.md
      - guides/ab-test.md
      - guides/compare-models.md
      - guides/lift-a-theorem.md
      - guides/bandits.md
      - guides/sgd.md
  - Reference:
      - api.md
      - command-line.md
      - files.md
      - saved-state.md
      - source-results.md
      - architecture.md
  - Benchmarks:
      - benchmarks.md
      - benchmarks/means.md
      - benchmarks/sequences.md
      - benchmarks/fitting.md
      - benchmarks/bounds.md
      - benchmarks/bandits.md
      - benchmarks/sgd.md
      - benchmarks/files.md
      - benchmarks/functions.md
  - Proofs:
      - proofs/assumptions.md
      - proofs/mean-interval.md
      - proofs/contour.md
      - proofs/summary.md
      - proofs/checks.md
      - proofs/sequence.md
      - proofs/comparison.md
      - proofs/quantile.md
      - proofs/selection.md
      - proofs/classical.md
      - proofs/bentkus.md
      - proofs/mcdiarmid.md
      - proofs/moments.md
      - proofs/reduction.md
      - proofs/audit.md
      - proofs/erm.md
      - proofs/rademacher.md
      - proofs/bandits.md
      - proofs/sgd-bound.md
      - proofs/gap-certificate.md
