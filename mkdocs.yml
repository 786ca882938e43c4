site_name: shapelearn
site_description: Tell specimens apart by the shape of their landmarks.
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - Tutorial: index.md
  - From geomorph, Morpho or MorphoJ: other-tools.md
  - How to:
      - how-to/labels.md
      - how-to/check.md
      - how-to/identify.md
      - how-to/ranks.md
      - how-to/publish.md
      - how-to/case-report.md
      - how-to/damaged.md
      - how-to/mirrored.md
      - how-to/semilandmarks.md
      - how-to/outlines.md
      - how-to/replicates.md
      - how-to/size.md
      - how-to/allometry.md
      - how-to/grow.md
      - how-to/notebook.md
      - how-to/parallel.md
  - Method:
      - classifier.md
      - verdicts.md
      - evaluation.md
      - paper.md
      - kernels.md
      - report.md
      - gallery.md
  - Reference:
      - commands.md
      - formats.md
      - model-file.md
      - limits.md
      - benchmarks.md
      - benchmarks/verdicts.md
      - benchmarks/reading.md
      - benchmarks/damage.md
      - benchmarks/limits.md
      - benchmarks/page.md
      - api.md
      - architecture.md
