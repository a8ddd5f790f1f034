title: Model averaging in high dimensions
author: the modavg contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build]
bibtex_bibfiles: [chapters/references.bib]

execute:
  # A lasting cache would keep old numbers after a change in the package. The modavg command fills a fresh one.
  execute_notebooks: force
  timeout: -1
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: true

launch_buttons:
  binderhub_url: ""

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - numpydoc
    - modavg.book.command.extension
  config:
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    bibtex_reference_style: author_year
    autodoc_typehints: none
    add_module_names: false
    numpydoc_show_class_members: false
    myst_heading_anchors: 2
