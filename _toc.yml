format: jb-book
root: chapters/index
parts:
  - caption: The paper
    chapters:
      - file: chapters/introduction
      - file: chapters/specified
      - file: chapters/misspecified
      - file: chapters/ensemble
      - file: chapters/experiments
      - file: chapters/conclusion
      - file: chapters/appendix
  - caption: Use it
    chapters:
      - file: chapters/rerun
  - caption: Reference
    chapters:
      - file: chapters/notation
      - file: chapters/api
      - file: chapters/bibliography
