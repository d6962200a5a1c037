turns:
  - call: {tool: Skill, input: {skill: order-archive}}
  - say: How long do you need to keep orders?
  - ask:
      - {question: "In which region may the data be stored?", header: Region, options: [EU, US]}
      - {question: "Who needs to read old orders?", header: Readers, options: [All staff, A few people]}
  - call:
      tool: Write
      input:
        file_path: "{{workspace}}/outputs/archive-plan.md"
        content: |
          # Archive plan

          - {{last_user}}
          - {{answer:In which region may the data be stored?}}
          - {{answer:Who needs to read old orders?}}
  - say: The plan is in outputs/archive-plan.md.
