turns:
  - call: {tool: Skill, input: {skill: release-outline}}
  - say: I need two decisions before I write anything.
    ask:
      question: Who will read the notes?
      header: Audience
      options:
        - {label: Users, description: What changed in plain words}
        - {label: Developers, description: API changes and migration}
  - ask:
      question: Which sections should they have?
      header: Sections
      multiSelect: true
      options:
        - {label: Features, description: What is new}
        - {label: Fixes, description: What was mended}
        - {label: Upgrade steps, description: What to do before upgrading}
  - call:
      tool: Write
      input:
        file_path: "{{workspace}}/outputs/release-notes.md"
        content: |
          # Release notes for {{answer:Who will read the notes?}}

          Sections: {{answer:Which sections should they have?}}
  - say: I wrote the outline to outputs/release-notes.md.
