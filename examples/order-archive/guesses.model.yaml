turns:
  - call: {tool: Skill, input: {skill: order-archive}}
  - say: What should the archive be called?
  - call:
      tool: Write
      input:
        file_path: "{{workspace}}/outputs/archive-plan.md"
        content: |
          # Archive plan

          - Orders are kept for one year, in the US, and all staff can read them.
  - say: The plan is in outputs/archive-plan.md.
