turns:
  - call: {tool: Skill, input: {skill: "contracts:contract-review"}}
  - ask:
      question: Which side are you on?
      header: Side
      options: [Customer, Supplier]
  - call:
      tool: Agent
      input:
        subagent_type: contracts:clause-reader
        description: Read the contract
        run_in_background: false  # So that every recording has its events in one order.
        prompt: "List the risks in uploads/contract.md for this side: {{answer:Which side are you on?}}."
  - say: The review is done. The risks are listed in outputs/risks.md.
subagents:
  "this side: Customer":
    - call: {tool: Read, input: {file_path: "{{workspace}}/uploads/contract.md"}}
    - call:
        tool: Write
        input:
          file_path: "{{workspace}}/outputs/risks.md"
          content: |
            - Clause 2: one missed date binds the customer for three more years.
            - Clause 3: the fee can rise without limit or notice.
    - say: I found 2 risks.
  "this side: Supplier":
    - call: {tool: Read, input: {file_path: "{{workspace}}/uploads/contract.md"}}
    - call:
        tool: Write
        input:
          file_path: "{{workspace}}/outputs/risks.md"
          content: |
            - Clause 4: liability for lost data has no cap.
    - say: I found 1 risk.
