# Every field of a program and every kind of check. It is read, and never run.
version: 1
kind: refine
name: every field
request: Write a note about our fruit.
generator_instructions: Be brief.
evaluator_instructions: Be strict.
mutator_instructions: Prefer small changes.
input_role: material
output_format: code
mode: rewrite
max_cycles: 5
candidates: 3
patience: 4
sources: [draft.txt, {name: prices, text: Apples cost 2., left_out: one picture}]
connections: ["tool:calculator"]
criteria:
  - {name: judged, pass_when: It is calm, fail_when: It shouts, required: true, must: be}
  - {name: lacks, pass_when: It makes no promise, must: lack, against: sources}
  - {name: faithful, pass_when: It keeps the meaning, must: have, against: draft}
  - {name: contains, check: {contains: [apples, 404, no, 1.10], ignore_case: true, whole_word: true}}
  - {name: not_contains, check: {not_contains: synergy, ignore_case: true, whole_word: true}}
  - {name: starts_with, check: {starts_with: Dear, ignore_case: true}}
  - {name: ends_with, check: {ends_with: Thank you., ignore_case: true}}
  - {name: regex, check: {regex: '^\d+ boxes$'}}
  - {name: words, check: {min_words: 1, max_words: 120}}
  - {name: characters, check: {min_characters: 2, max_characters: 900}}
  - {name: sentences, check: {min_sentences: 3, max_sentences: 9}}
  - {name: lines, check: {min_lines: 4, max_lines: 30}}
  - {name: paragraphs, check: {min_paragraphs: 1, max_paragraphs: 3}}
  - {name: bullets, check: {min_bullets: 2, max_bullets: 5}}
  - {name: occurrences, check: {occurrences: pears, min: 1, max: 2, ignore_case: true, whole_word: true}}
  - {name: marked_like, check: {marked_like: "[name]", min: 1, max: 3}}
  - {name: lower, check: {case: lower}}
  - {name: upper, check: {case: upper}}
  - {name: answer, check: {answer: 15, evaluator: numeric, tolerance: 0.5}}
  - {name: valid, check: {valid: json}}
  - {name: json_schema, check: {json_schema: {type: object, required: [fruit], maxProperties: 3}}}
  - {name: fhir, check: {fhir: CarePlan}}
  - {name: keeps, check: {keeps: numbers, exempt: [30]}}
  - {name: skill, check: {skill: description}}
  - {name: command, check: {command: "markdownlint {}", timeout: 5, extension: .md}}
  - {name: python, check: {python: "house_style:is_signed"}}
