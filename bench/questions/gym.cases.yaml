# With contracts.cases.yaml, the ten questions of docs/models.md. They have no recordings: run them with --live.
# The local model's prompt holds the date, so its words vary from day to day even at temperature 0.
spotter: 1
agent: ../../resources/examples/gym/gimnasio.agent.yaml
data: ../../resources/examples/gym/gimnasio.sql
cases:
  - name: how long R002 is
    ask: ¿Cuánto dura la rutina R002 y qué nivel tiene?
    expect:
      calls: [{ tool: consultar_rutina, input: { rutina_id: R002 } }]
      answer: { contains: [8 semanas, intermedio] }

  - name: a routine that does not exist
    ask: ¿Qué me puedes decir de la rutina R999?
    expect:
      calls: [{ tool: consultar_rutina, input: { rutina_id: R999 }, outcome: empty }]
      answer: { contains: [R001], excludes: [semanas] }

  - name: routines of one level
    ask: ¿Qué rutinas hay para principiantes?
    expect:
      calls: [{ tool: buscar_rutinas }]
      answer: { contains: [Fuerza full body], excludes: [Powerlifting] }

  - name: the routines of a member
    ask: ¿En qué rutinas está inscrita Marta?
    expect:
      calls: [{ tool: buscar_socios }]
      answer: { contains: [R002], excludes: [R001] }

  - name: enrolling by name
    ask: Inscribe a Luis en la rutina R003.
    approve: true
    expect:
      database: [{ sql: SELECT socio_id FROM inscripciones WHERE rutina_id = 'R003', rows: [[S002]] }]

  - name: cancelling by name
    ask: Cancela la inscripción de Marta en la rutina R002.
    approve: true
    expect:
      database: [{ sql: SELECT socio_id FROM inscripciones ORDER BY socio_id, rows: [[S001], [S002]] }]
