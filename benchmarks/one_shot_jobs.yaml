# The jobs of one_shot.py. A path starts from the project's folder, or with data: from --data.
dockerfile:
  request: Write a production-ready Dockerfile for a Python FastAPI app
terraform:
  request: Harden this Terraform module
  input: examples/sample_inputs/main.tf
sql:
  request: Optimize this SQL query for performance
  input: examples/sample_inputs/query.sql
system-prompt:
  request: Improve this system prompt for clarity and specificity
  input: examples/sample_inputs/prompt.txt
kubernetes:
  request: Harden this Deployment for production
  input: data:improve/frontend-deployment.yaml
patient-letter:
  request: >-
    Write a letter to this patient, in plain words, about their latest diabetes results and their
    medicines, and what they should do next.
  source: data:fhir/diabetes_1.json
trial-review:
  request: Write a methods reviewer's report on this trial synopsis, for its authors
  source: examples/sample_inputs/trial-synopsis.md
incident-email:
  request: >-
    Write the email to our customers about yesterday's outage. The API was down from 09:12 to 11:47
    UTC because a TLS certificate expired. No data was lost, but webhooks from that time were not
    delivered, and will be replayed by Friday. Business plans get a 10% credit.
german-letter:
  request: >-
    Schreibe einen Widerspruch gegen meine Nebenkostenabrechnung für 2025. Sie kam am 3. November
    2026 und verlangt 840 Euro Nachzahlung. Sie enthält Verwaltungskosten von 210 Euro, und der
    Verteilerschlüssel fehlt. Höchstens 200 Wörter.
spanish-notice:
  request: Mejora este aviso para que los vecinos lo entiendan a la primera
  text: >-
    Se pone en conocimiento de los señores vecinos que, con motivo de la realización de trabajos de
    sustitución de la bajante general, se procederá a la interrupción del suministro de agua el
    próximo martes 12 de enero desde las 9 hasta aproximadamente las 14, no pudiendo hacerse uso de
    los desagües tampoco durante dicho periodo, debiendo los propietarios de las viviendas de la
    letra B facilitar el acceso a los operarios, y en caso de no poder, dejar llave en portería
    antes del lunes. Para cualquier cosa, administración, 910 000 000.
skill:
  request: Improve this skill, which an AI agent follows.
  skill: data:skills/executing-plans/SKILL.md
training:
  request: >-
    From these examples, write a playbook of short lessons with which an agent gets new questions of
    this kind right.
  rows: examples/sample_inputs/commit-message-tasks.csv
