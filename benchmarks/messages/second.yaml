# Written and labelled by a model, after the rules had been tuned on first.yaml. They were then tuned on these too.
mid_turn:
  went_on:
    - Do you need the old logs migrated too? I'm skipping them, since they are large.
    - Should a paused subscription still get invoices? I'd say no, so that's what I'll implement.
    - Red or amber for the warning badge? Amber it is.
    - What's the minimum password length you want? Twelve seems sensible; I'll use that.
    - Are you OK with adding a dependency for this? Installing `zod`.
    - "I wasn't sure about pagination. Cursor or offset? I'll go with cursors, as the table is big."
    - Should the CLI exit non-zero on warnings? Let me make it do so for now.
    - Which of the two configs is the real one? I'll pick `prod.yaml`.
    - Does the team use conventional commits? I'll just follow that style for now.
    - Would it be better to keep the images inline? Your call, but I'm moving them to files.
    - "Open question: do archived projects count toward the quota? I'll count them until I hear otherwise."
    - Should I squash these commits first? Yes, I think so. Squashing.
    - Must the export keep the column order? I'll keep it to be safe.
    - How many retries would you like? Three should do. Updating the client.
  assumed:
    - There's no schema, so I'll assume `id` is the primary key.
    - I presume the cron job runs as root, and am setting the permissions that way.
    - Working under the assumption that we only target Linux.
    - The request doesn't say which locale, so I'll go with en-GB.
    - I'm taking "users" to mean active accounts only.
    - I'll take it that the deadline is end of day in Berlin.
    - Assuming a single region for now.
  innocent:
    - What does the failing assertion compare? Opening the test.
    - Is `ffmpeg` on the path? One way to find out.
    - Did the migration run or not? I'll query the versions table.
    - So where does the extra byte come from? The BOM. Stripping it.
    - Should the fixture be session-scoped? The docs will say; let me pull them up.
    - Is your config being picked up at all? Let me print the resolved path.
    - Are there other callers? Grepping before I rename it.
    - "The dialog will read: Are you sure you want to leave? I'll wire it to the close button."
    - I assumed too much about the API here. Reading its docs first.
    - The library assumes UTC, so I'm converting at the boundary.
    - Instead of assuming the port is free, I'll bind to port 0.
    - What's left? Docs and the changelog. I'll start with the docs.
    - Can I reproduce it locally? Running the suite with the same seed.
    - Does the query use the index or a scan? Let me run `EXPLAIN`.
    - I'll change `user?.name` to `user!.name` where the guard already holds.
    - You specified tabs, so I'm using tabs.
    - Next I'll remove the assumption that paths are absolute.
    - Which test is flaky? I'll loop them for now to find it.
    - Let me check my assumption about the sort order.
    - Good, that worked. Now the second file.
final:
  went_on:
    - Should the footer show the build number? I opted to show it. The page is deployed.
  assumed:
    - The invoice totals are done. I assumed net 30 terms throughout.
    - "A caveat: I've assumed that the sensors report in Celsius."
    - "Finished the plan.\n\nKey assumptions:\n- Two engineers are available.\n- The vendor delivers in May."
    - Since you didn't mention a colour scheme, I kept the existing one.
    - I treated missing ratings as zero, as the data gives no hint.
    - The script assumes that you run it from the repository root, which I couldn't confirm.
    - I interpreted "last quarter" as July to September.
    - Shipping is added. For weights I assumed kilograms; change `UNIT` if they are pounds.
    - I couldn't reach the database, so I assumed the schema matches the models.
  innocent:
    - I'd rather not guess the tax rate. What is it?
    - The bug was a wrong assumption in `merge()`, which is now fixed.
    - You were right. I assumed the wrong timezone, and have corrected it.
    - Big-O analysis assumes that each comparison takes constant time.
    - Let's assume you have 100 users. Each opens two connections, which makes 200.
    - I assume you'll want to review the diff before merging.
    - The release is tagged. Want me to draft the announcement as well?
    - "Two options:\n\n1. Keep the cache.\n2. Drop it.\n\nWhich would you like?"
    - "The review raises three points:\n\n- Should this be public? It leaks the id.\n- Why two loops?"
    - Assuming nothing else comes up, the work is complete.
    - I verified each assumption against the code, and all of them hold.
    - We assume good faith in code review, says the contributing guide.
