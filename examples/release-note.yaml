name: release-note
generator_instructions: Write a release note for the change described.
input_role: material
criteria:
  - name: short
    check: {max_words: 120}
  - name: names_the_flag
    check: {contains: --dry-run}
    required: true
  - name: says_why
    pass_when: The note explains what problem the change solves
    fail_when: The note only lists what changed
