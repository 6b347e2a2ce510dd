- id: symest-check
  name: symest check
  description: Find wrong steps in the derivations of LaTeX, Markdown and notebook files.
  entry: symest check
  language: python
  files: (?i)\.(tex|rnw|md|qmd|rmd|ipynb)$
  require_serial: true
