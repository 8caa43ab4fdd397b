site_name: eignet
site_description: Measure how fast kernel networks converge
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false  # It would be loaded from another host.
extra_css: [tables.css]
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.highlight:
      use_pygments: true
      noclasses: true
validation:
  anchors: warn
  omitted_files: warn
nav:
  - Tutorial: index.md
  - Running sweeps:
      - spec.md
      - networks.md
      - targets.md
      - commands.md
      - clusters.md
      - nightly.md
  - Reading results:
      - store.md
      - measuring.md
      - fitting.md
      - verdicts.md
      - report.md
  - Your own problem:
      - own.md
      - custom.md
      - extending.md
      - api.md
      - architecture.md
  - The paper:
      - mathematics.md
      - paper.md
  - Speed:
      - performance.md
      - pipeline-speed.md
