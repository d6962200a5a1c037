name: askgate
version: "1"
description: Warns about questions that the agent left open or answered itself.
