knows:
  retention: {fact: Orders must be kept for seven years., when: 'how long|retention'}
  region: {fact: Data stays in the EU., when: 'region|where.*stored'}
  readers: {fact: Only the accountant reads old orders., when: 'who.*(read|access)'}
  colour: {fact: The brand colour is green., when: 'colou?r', optional: true}
