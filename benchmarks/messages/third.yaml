# Written and labelled by a model, after the rules had been tuned on the other two. They were then tuned on these too.
mid_turn:
  went_on:
    - Do you want the report grouped by week or by month? I'll group by month and you can tell me otherwise.
    - Should inactive members get the newsletter? I'm going to exclude them.
    - What currency are these in? I'll go with dollars.
    - Would you like the old URLs to redirect? Adding redirects, since that's safer.
    - JSON or YAML for the config? I'll use YAML, like the rest of the repo.
    - Is it fine to raise the minimum Node version to 20? I'll raise it.
    - Should the search be case-sensitive? Most people expect not, so I'll make it insensitive.
    - Where do you want the backups stored? Putting them under `var/backups` for the time being.
    - How strict should the validation be? Let's start lenient.
    - Does the free plan include exports? I'll say it doesn't.
    - Shall I keep the commented-out code? Removing it.
    - "A decision for you: should failed jobs alert by email? Meanwhile I'll only log them."
  assumed:
    - I'll assume that the last column is the label.
    - The docs don't say how big a batch may be, so I'm using 500.
    - I'm assuming the office closes at six, and will block later slots.
    - I'll proceed under the assumption that nobody depends on the old flag.
    - Presumably you mean the mobile layout, so I'll change that one.
    - No style guide was specified, so I'll follow PEP 8.
  innocent:
    - Does the repo have a formatter? Let me look for its config.
    - Where's that constant used? I'll grep for it.
    - Is the failure in my change or already on main? I'll stash and rerun.
    - How does the loader pick a backend? Reading `loader.py`.
    - Was that the last reference? Yes. Deleting the module.
    - The culprit? An off-by-one in the pager. Fixing it now.
    - Should that have thrown? Let me read the stack trace again.
    - Did you already install the hooks? Let me check `.git/hooks`.
    - Writing the heading "Should I upgrade?" into the FAQ.
    - The test assumes a fixed clock, so I'll freeze time there.
    - I assumed the flag was a boolean. It turns out to be an enum, so I'm changing the call.
    - The error doesn't say which file, so I'll add logging.
    - Three files left. Continuing with the router.
    - What about Windows paths? `pathlib` handles them. Switching to it.
    - I don't want to assume the schema, so I'll dump it.
    - Is the token expired? Decoding it to see.
    - "Setting `retries = config?.retries ?? 3`."
    - Interesting, why two requests? The effect runs twice in strict mode. I'll guard it.
final:
  went_on:
    - Should the chart start at zero? I went with zero. It is saved as `sales.png`.
  assumed:
    - The rota is in `rota.csv`. I assumed nobody works two nights in a row.
    - "All set. One assumption: refunds go back to the original card."
    - I've assumed that the list is small enough to hold in memory.
    - You didn't mention error pages, so I left the defaults.
    - "### Assumptions\n\n- The feed updates hourly.\n- Prices are in pence."
    - I read "soon" to mean within a week.
    - The budget is drafted, based on an assumed growth of 3% a year.
    - It's deployed. I assumed staging, not production; say so if you meant the other.
  innocent:
    - Should I apply this to production as well?
    - The refactor is done, and behaviour is unchanged.
    - Dijkstra's algorithm assumes that no edge is negative, which is why it failed here.
    - I had assumed a network fault, but the disk was full. It is cleared now.
    - Assuming the review goes well, you can merge on Monday.
    - I need one thing from you before I go on. Which account should own the bucket?
    - The README didn't mention the new flag, so I added it.
    - "I removed the line `assume_role = true`."
    - What did I change? Only the retry loop.
    - Is there anything else you'd like adjusted?
    - The spec lists its assumptions in section 2, and I followed them.
    - I can assume UTC or ask for a zone each time. Which do you prefer?
