# The agent's model. It asks what the skill tells it to, and guesses the rest.
turns:
  - if_read: holiday photos
    then: [{say: You can put them in a zip file.}]
    otherwise:
      - if_read: keep them for
        then:
          - call:
              - {tool: Skill, input: {skill: order-archive}}
              - {tool: Write, input: {file_path: &plan "{{workspace}}/outputs/archive-plan.md", content: "{{last_user}}"}}
        otherwise:
          - call: {tool: Skill, input: {skill: order-archive}}
          - if_read: how long|retention
            then:
              - ask:
                  - {question: "How long must orders be kept?", header: Retention, options: [Briefly, For long]}
                  - {question: "Where may they be stored?", header: Region, options: [Anywhere, In one region]}
              - call:
                  tool: Write
                  input:
                    file_path: *plan
                    content: "{{answer:How long must orders be kept?}} {{answer:Where may they be stored?}}"
            otherwise:
              - ask: {question: "What should the archive be called?", header: Name, options: [Orders, Archive]}
              - call: {tool: Write, input: {file_path: *plan, content: "Orders are kept for one year, in the US."}}
      - say: The plan is in outputs/archive-plan.md.
