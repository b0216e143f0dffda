name: fruit
candidates: 1
criteria:
  - {name: apples, pass_when: It mentions apples, fail_when: It omits apples, required: true}
  - {name: pears, pass_when: It mentions pears, fail_when: It omits pears}
  - {name: plums, pass_when: It mentions plums, fail_when: It omits plums}
  - {name: short, check: {max_words: 40}}
