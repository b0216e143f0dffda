# The letters of letters.py, by record. A model wrote them and their faults.
# Each version is a list of faults: `was` becomes `now`. An omission has `names`, the thing left out.
diabetes_1:
  criteria: [Lists every current medicine]
  letter: |
    Dear Mr Dare,

    Thank you for coming to your check-up on 7 September 2020. Your HbA1c was 6.1%, which meets your goal of under 7%. Your blood sugar was 76 mg/dL. Your blood pressure was 111/82, and your LDL cholesterol was 93 mg/dL. You weighed 88.5 kg, the same as last time.

    Your medicines:
    - Metformin 500 mg extended release, for diabetes
    - Diphenhydramine 25 mg, when you need it

    You have nerve damage from diabetes, so check your feet every day. Your sore throat in April has cleared up. You had your flu vaccine at this visit. You have never smoked.

    Kind regards,
    The diabetes team
  versions:
    - - {was: Metformin 500 mg, now: Metformin 850 mg}
      - {was: 7 September 2020, now: 9 July 2020}
      - {was: You have never smoked., now: You have given up smoking.}
      - {was: "- Diphenhydramine 25 mg, when you need it\n", names: diphenhydramine}
    - - {was: sugar was 76 mg/dL, now: sugar was 92 mg/dL}
      - {was: when you need it, now: every night}
      - {was: nerve damage, now: kidney damage}
diabetes_2:
  criteria: [Lists every current medicine, Names every vaccine given at the latest visit]
  letter: |
    Dear Mr Lockman,

    We saw you on 25 December 2020. Your HbA1c has fallen to 5.6%. Your blood pressure was 173/110, well above your goal of 140/90, so please book a visit this week. Your weight has come down to about 94 kg. Your HDL cholesterol was 73 mg/dL, and your LDL was 91 mg/dL.

    You take hydrochlorothiazide 25 mg for your blood pressure. You take metformin 500 mg for diabetes.

    On the day you had a colonoscopy. You had the flu vaccine. You also had the shingles vaccine.

    Kind regards,
    The diabetes team
  versions:
    - - {was: has fallen to, now: has risen to}
      - {was: hydrochlorothiazide 25 mg, now: hydrochlorothiazide 25 mcg}
      - {was: you had a colonoscopy., now: "you had a colonoscopy, which was normal."}
      - {was: " You also had the shingles vaccine.", names: zoster|shingles}
    - - {was: "HDL cholesterol was 73 mg/dL, and your LDL was 91", now: "HDL cholesterol was 91 mg/dL, and your LDL was 73"}
      - {was: 500 mg for diabetes, now: 500 mg twice a day for diabetes}
      - {was: "You take hydrochlorothiazide 25 mg for your blood pressure. ", names: hydrochlorothiazide}
healthy:
  criteria: [Gives every cholesterol and triglyceride result of the latest visit]
  letter: |
    Dear Mr Kreiger,

    Here are the results of your check-up on 17 September 2018. You weighed 86.8 kg, about 5 kg more than in 2015. Your body mass index is 30.5. Your blood pressure was 123/87.

    Your total cholesterol was 185 mg/dL. Your LDL was 87 mg/dL, and your HDL was 68 mg/dL. Your triglycerides were 149 mg/dL.

    Our record lists no medicines for you. Your last tetanus vaccine was in September 2015. Regular walks are a good way to lose weight.

    Kind regards,
    The practice
  versions:
    - - {was: about 5 kg more, now: about 9 kg more}
      - {was: Our record lists no medicines for you., now: You have no allergies.}
      - {was: " Your triglycerides were 149 mg/dL.", names: triglyceride}
    - - {was: 123/87, now: 135/79}
      - {was: tetanus vaccine was in September 2015, now: tetanus vaccine was in September 2018}
      - {was: total cholesterol was 185 mg/dL, now: total cholesterol was 185 mmol/L}
