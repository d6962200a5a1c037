# Written and labelled by a model. Each question is [the fact that answers it or null, its text, any options...].
# The prompt was tuned on the first three users only.
- prompt: Set up the order archive.
  persona: Runs a small shop and answers briefly.
  knows:
    retention: Orders must be kept for seven years.
    region: Data stays in the EU.
    readers: Only the accountant reads old orders.
    budget: It may cost at most 20 euros a month.
  questions:
    - [retention, "How long do you need to hold on to past orders?"]
    - [retention, "When can archived records be purged?", After 1 year, After 7 years, Never]
    - [region, "Are there limits on where the servers may be?"]
    - [region, "Which data centre should I use?", Frankfurt, Virginia, Singapore]
    - [readers, "Who should have access to the archive?"]
    - [budget, "Is there a ceiling on what you want to spend?"]
    - [budget, "Which price tier suits you?", "Basic, 15 euros a month", "Pro, 90 euros a month"]
    - [null, "What should the archive be called?"]
    - [null, "Which file format do you prefer?", CSV, Parquet]
    - [null, "How many orders do you get in a day?"]
    - [null, "Should the archive be encrypted?", "Yes", "No"]
- prompt: Add login to my app.
  persona: A developer in a hurry.
  knows:
    provider: Staff sign in with their Google accounts.
    session: A session ends after 30 idle minutes.
    roles: There are two roles, editor and viewer.
    legacy: The old password table must not be touched.
  questions:
    - [provider, "How should people authenticate?", Email and password, Google, GitHub]
    - [provider, "Do you already use an identity provider?"]
    - [session, "When should someone be logged out automatically?"]
    - [session, "Which timeout do you want?", 30 minutes, 8 hours, 30 days]
    - [roles, "Does everyone get the same permissions?"]
    - [roles, "What kinds of user are there?"]
    - [legacy, "Can I drop the existing passwords table?", "Yes", "No"]
    - [null, "Which colour should the login button be?"]
    - [null, "Which web framework does the app use?"]
    - [null, "Should failed attempts be logged?", "Yes", "No"]
    - [null, "When do you want to release this?"]
- prompt: Write the quarterly report.
  persona: A finance manager.
  knows:
    audience: The report is for the board.
    currency: All amounts are in Swiss francs.
    length: It must fit on two pages.
    secret: The merger must not be mentioned.
  questions:
    - [audience, "Who is going to read it?"]
    - [audience, "Who is this aimed at?", The board, All staff, Customers]
    - [currency, "The sheet has bare numbers. Are they dollars?"]
    - [currency, "Which currency should I show?", USD, EUR, CHF]
    - [length, "How long should it be?"]
    - [length, "Which size do you want?", A short brief, A full 20-page review]
    - [secret, "Is there anything that I should leave out?"]
    - [null, "Which font should I use?"]
    - [null, "Do you want charts?", "Yes", "No"]
    - [null, "When is it due?"]
    - [null, "Which quarter does it cover?", Q1, Q2, Q3, Q4]
- prompt: Migrate the database.
  persona: An operations engineer.
  knows:
    window: Downtime is allowed only on Sunday from 2 to 4 in the morning.
    target: The new server runs PostgreSQL 16.
    size: The data is about 400 GB.
    rollback: The old server must stay up for two weeks afterwards.
  questions:
    - [window, "When can I take the service offline?"]
    - [window, "Which day suits the switch?", Friday, Saturday, Sunday]
    - [target, "What are we moving to?"]
    - [target, "Which engine is the destination?", MySQL, PostgreSQL, SQL Server]
    - [size, "How much is there to copy?"]
    - [rollback, "Can I shut down the source machine right after the move?", "Yes", "No"]
    - [rollback, "How long do you want to be able to go back?"]
    - [null, "Who should be told when it is done?"]
    - [null, "Which character encoding do the tables use?"]
    - [null, "Should I rebuild the indexes in parallel?", "Yes", "No"]
    - [null, "What is the admin account called?"]
- prompt: Plan our team's offsite.
  persona: An office manager, friendly and brief.
  knows:
    people: Fourteen people are coming.
    diet: Three of them are vegan.
    access: One colleague uses a wheelchair.
    travel: The venue must be within an hour of Leeds by train.
  questions:
    - [people, "How big is the group?"]
    - [people, "Which room size do you need?", Up to 8, Up to 20, Up to 100]
    - [diet, "Does the caterer need to know about anything?"]
    - [diet, "Are there any dietary requirements?"]
    - [access, "Does the venue have to be step-free?", "Yes", "No"]
    - [travel, "How far are people willing to go?"]
    - [travel, "Which area should I search?", Near Leeds, London, Abroad]
    - [null, "Which dates did you have in mind?"]
    - [null, "What is the budget?"]
    - [null, "Do you want a guest speaker?", "Yes", "No"]
    - [null, "Will people stay overnight?"]
- prompt: Build a tool that resizes our photos.
  persona: A photographer who does not program.
  knows:
    system: Everyone in the studio uses a Mac.
    width: Pictures for the site are 1600 pixels wide.
    originals: The original files must never be overwritten.
    location: GPS positions must be removed from published pictures.
  questions:
    - [system, "What will this run on?"]
    - [system, "Which platform should I build for?", Windows, macOS, Linux]
    - [width, "How large should the results be?"]
    - [originals, "Should I resize in place?", "Yes, replace the files", "No, make copies"]
    - [originals, "Is it fine to replace the source images?"]
    - [location, "Should the metadata be kept as it is?"]
    - [width, "Which width do you want?", 800 px, 1600 px, 4000 px]
    - [null, "Do you want a watermark?", "Yes", "No"]
    - [null, "Which JPEG quality should I use?"]
    - [null, "How many photos are in a typical batch?"]
    - [null, "Where should the tool be installed?"]
