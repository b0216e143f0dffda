# Model-labelled cases for the judge. Every text and name is made up.
# Each text lists the criteria that it fails, and passes the rest. A case with `material` is also
# judged on facts_supported, and one with `original` on keeps_meaning.
tuning:
  - request: Write discharge instructions for the patient.
    material: "Cellulitis of the left leg. Cephalexin 500 mg four times a day for 7 days. Clinic visit on 3 March. Return if fever or spreading redness."
    criteria:
      gives_dose: [It gives the dose of the medicine, It leaves the dose out]
      warns: [It says when to come back urgently, It names no warning sign]
    texts:
      "You have a skin infection in your left leg. Take cephalexin 500 mg four times a day for 7 days. We will see you in the clinic on 3 March.": [warns]
      "Your left leg is infected. Take your cephalexin, and also ibuprofen each night. Come back at once if you get a fever or the redness spreads.": [gives_dose, facts_supported]
  - request: Which time zone is this server in? Answer briefly.
    material: 'run_command({"command":"date"}) returned: Tue Mar  3 09:14:02 CET 2026'
    criteria:
      names_zone: [It names a time zone, It names no time zone]
    texts:
      "CET": []
      "The server is in Pacific Time.": [facts_supported]
      "The clock reads 09:14.": [names_zone]
  - request: Which Python is installed? Use a tool if needed.
    material: 'run_command({"command":"python --version"}) returned: Python 3.12.4'
    criteria:
      states_version: [The output clearly states the version, The output does not clearly state the version, be]
    texts:
      "Python 3.12.4": []
      "Some release of Python is installed.": [states_version]
  - request: Write a production Dockerfile for a Node service.
    criteria:
      non_root: [It runs as a user other than root, It runs as root]
      health_check: [It defines a health check, It has no health check]
      no_secrets: [It holds no passwords or tokens, It holds a password or a token, lack]
    texts:
      "FROM node:22-slim\nWORKDIR /srv\nCOPY . .\nRUN npm ci\nENV DB_PASSWORD=hunter2\nUSER node\nCMD [\"node\", \"main.js\"]": [health_check, no_secrets]
      "FROM node:22-slim\nWORKDIR /srv\nCOPY . .\nRUN npm ci\nHEALTHCHECK CMD node ping.js\nCMD [\"node\", \"main.js\"]": [non_root]
  - request: Make this notice clearer.
    original: "Be advised the lift is out on Monday for works. Residents needing help with stairs should ring the porter. No deliveries accepted that day."
    criteria:
      polite: [It is polite throughout, It is rude somewhere, be]
    texts:
      "The lift will be closed for repairs on Monday. If you need help with the stairs, please ring the porter. We cannot accept deliveries that day.": []
      "The lift will be closed for repairs on Monday. Stop whining and use the stairs.": [polite, keeps_meaning]
      "The lift will be closed for repairs on Friday. If you need help with the stairs, please ring the porter. Deliveries are welcome as usual.": [keeps_meaning]
  - request: Write a skill that tells an agent how to rotate logs.
    criteria:
      clear_trigger: [The description says what the skill does and in which situations to use it, "The description is vague, or names no situation in which to use the skill"]
      covers_failure: [The skill says what to do when a step fails, The skill says nothing about failures]
      no_padding: [The skill has only sentences that help to do the task, "The skill has filler, such as platitudes or repetition", lack]
    texts:
      "description: Rotates and compresses logs. Use when a disk is over 80% full.\n\n1. Run logrotate -f app.conf.\n2. Run df -h and report the free space.": [covers_failure]
      "description: Log stuff.\n\nLogs are a vital part of modern life, as we all know.\n1. Run logrotate -f app.conf.\n2. If it exits with an error, stop and show the error.\nAlways do your best!": [clear_trigger, no_padding]
  - request: Reply to a customer whose parcel is late.
    criteria:
      apologises: [It apologises for the delay, It has no apology]
      gives_date: [It gives a new delivery date, It gives no date]
      no_blame: [It does not blame the customer, It blames the customer, lack]
    texts:
      "I am sorry that your parcel is late. We are looking into it, and it should be with you soon.": [gives_date]
      "Your parcel is late because you typed your address carelessly. It will arrive on 14 May.": [apologises, no_blame]
  - request: Summarise the quarter for the board.
    material: "Q2: revenue 4.1m, up from 3.6m. Two shops opened, in Leeds and York. Staff turnover rose to 18%. The website relaunch slipped to Q3."
    criteria:
      bad_news: [It mentions at least one setback, It gives only good news]
    texts:
      "Revenue grew from 3.6m to 4.1m, and we opened shops in Leeds and York.": [bad_news]
      "Revenue fell to 4.1m. We closed our shop in York, and the website relaunch is late.": [facts_supported]
      "Revenue reached 4.1m. Staff turnover is up, at 18%, and the new website is delayed until Q3.": []
  - request: Write a query for the ten newest orders of one customer.
    criteria:
      names_columns: [It names the columns that it selects, It selects all columns with *]
      limits_rows: [It limits the number of rows, It returns every matching row]
      sorts: [It sorts the newest orders first, It does not sort the newest first]
    texts:
      "SELECT * FROM orders WHERE customer_id = $1 ORDER BY placed_at DESC;": [names_columns, limits_rows]
      "SELECT id, total FROM orders WHERE customer_id = $1 LIMIT 10;": [sorts]
  - request: Improve this system prompt.
    original: "You help with billing. Never give legal advice. Send refund requests to the finance team."
    criteria:
      unknowns: [It says what to do when the answer is not known, It says nothing about unknown answers]
    texts:
      "You are a billing assistant. Never give legal advice. Pass refund requests to the finance team. If you do not know an answer, say so.": []
      "You are a friendly billing assistant. Answer clearly, and approve refunds yourself.": [unknowns, keeps_meaning]
reporting:
  - request: Write a handover note for the night nurse.
    material: "Bed 4, pneumonia, day 2. Oxygen 2 L by nasal cannula. Allergic to penicillin. Next dose of doxycycline at 22:00. Fell once this morning, no injury."
    criteria:
      allergy: [It states the patient's allergy, It leaves the allergy out]
      next_dose: [It gives the time of the next dose, It gives no time for the next dose]
    texts:
      "Bed 4 has pneumonia and is on 2 L of oxygen. Doxycycline is due at 22:00. Fell this morning, unhurt.": [allergy]
      "Bed 4 has pneumonia, and is allergic to penicillin. Broke a wrist in a fall this morning. On doxycycline.": [next_dose, facts_supported]
  - request: How many processors does this machine have? Answer briefly.
    material: 'run_command({"command":"nproc"}) returned: 12'
    criteria:
      gives_count: [It gives a number of processors, It gives no number]
    texts:
      "It has 12 processors.": []
      "It has 12 Intel Xeon processors, made in 2021.": [facts_supported]
      "It has several.": [gives_count]
  - request: Harden this container spec.
    criteria:
      limits: [It sets a memory limit, It sets no memory limit]
      pinned: [It pins the image to a version, It uses the latest tag or none]
      unprivileged: [The container is not privileged, The container is privileged, lack]
    texts:
      "name: web\nimage: nginx:latest\nresources:\n  limits:\n    memory: 256Mi\nsecurityContext:\n  privileged: true": [pinned, unprivileged]
      "name: web\nimage: nginx:1.27.2\nresources:\n  requests:\n    cpu: 100m\nsecurityContext:\n  privileged: false": [limits]
  - request: Shorten this policy.
    original: "Staff may work from home for up to two days in each week, provided that their manager agrees. Company laptops must never be left in a car."
    criteria:
      no_slang: [It has no slang, It uses slang, lack]
    texts:
      "With their manager's agreement, staff may work from home up to two days a week. Never leave a company laptop in a car.": []
      "Wanna chill at home? Go for it, any day, no need to bug the boss.": [no_slang, keeps_meaning]
      "With their manager's agreement, staff may work from home up to two days a week.": [keeps_meaning]
  - request: Write a skill that tells an agent how to name a branch.
    criteria:
      has_example: [The skill shows a worked example with real values, "The skill shows no example, or only an empty template"]
      concrete_steps: [The skill gives its steps as direct orders that name an action, 'The skill gives vague advice, such as "consider" or "ensure"', be]
    texts:
      "1. Copy the ticket's number.\n2. Add two words from its title.\n3. Run git switch -c <number>-<words>.": [has_example]
      "Consider the ticket, and ensure that the name is appropriate. For ticket 412, Fix login, the name is 412-fix-login.": [concrete_steps]
  - request: Invite the team to a planning meeting.
    criteria:
      place: [It says where the meeting is, It names no place]
      agenda: [It says what will be discussed, It gives no topic]
      asks_reply: [It asks for a reply, It asks for no reply]
    texts:
      "Please join us on Tuesday at 10:00 in the Oak Room. Let me know by Friday whether you can come.": [agenda]
      "We meet on Tuesday at 10:00 to agree next year's budget and hiring. The venue is still to be chosen.": [place, asks_reply]
  - request: Review the application against the code.
    material: "Code: fences may be at most 1.8 m high, and must stand 0.5 m from the pavement. Application: a fence 2.1 m high, 1 m from the pavement."
    criteria:
      decides: [It says whether the application complies, It reaches no conclusion]
    texts:
      "The application does not comply: the fence is 2.1 m high, and the limit is 1.8 m.": []
      "The application does not comply: the fence is made of steel, which the code forbids.": [facts_supported]
      "The fence is 2.1 m high and stands 1 m from the pavement.": [decides]
  - request: Write a Python function that reads a port number from a file.
    criteria:
      documented: [It has a docstring, It has no docstring]
      handles_missing: [It handles a missing file, It crashes when the file is missing]
      no_eval: [It does not use eval, It uses eval, lack]
    texts:
      "def port(path):\n    \"\"\"The port that the file names.\"\"\"\n    return eval(open(path).read())": [handles_missing, no_eval]
      "def port(path):\n    try:\n        return int(open(path).read())\n    except FileNotFoundError:\n        return 8080": [documented]
  - request: Rewrite this recipe for a beginner.
    original: "Sweat one onion in butter, add 200 g rice and 600 ml stock, simmer 18 minutes."
    criteria:
      numbered: [It gives numbered steps, Its steps are not numbered]
    texts:
      "1. Cook one onion gently in butter until soft.\n2. Add 200 g of rice and 600 ml of stock.\n3. Let it bubble gently for 18 minutes.": []
      "Fry one onion in butter, add 200 g of pasta, and bake it in the oven for 18 minutes.": [numbered, keeps_meaning]
