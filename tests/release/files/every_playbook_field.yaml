# Every documented field of a program that trains a playbook. It is read, and never run.
version: 1
kind: playbook
name: codes
playbook: shop
schedule: offline
generator_instructions: Give the shop's code.
evaluator_instructions: Be strict.
mutator_instructions: Keep lessons short.
choices: [AX, PX, LX, FX]
reasoning: false
rows: codes.csv
validation: codes.csv
epochs: 2
batch_size: 2
reflect: all
reflect_iterations: 2
tuning: {top_k: 3}
criteria:
  - {name: short, check: {max_words: 1}}
