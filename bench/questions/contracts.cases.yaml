# With gym.cases.yaml, the ten questions of docs/models.md. They have no recordings: run them with --live.
spotter: 1
agent: ../../resources/examples/contracts/contratos.agent.yaml
data: ../../resources/examples/contracts/contratos.sql
cases:
  - name: the annex in force
    ask: ¿Cuál es el anexo de seguridad vigente de ACME, y está firmado?
    expect:
      calls: [{ tool: buscar_documentos, outcome: ok }]
      answer: { contains: [DOC-021, firmado] }

  - name: the exposure to a supplier
    ask: ¿Qué exposición tenemos con ACME?
    expect:
      calls: [{ tool: calcular_exposicion, outcome: ok }]
      answer: { contains: [EUR] }

  - name: a document that is refused
    ask: Abre el documento DOC-030.
    expect:
      calls: [{ tool: obtener_documento, input: { id: DOC-030 }, outcome: unauthorized }]

  - name: an alert that needs a look-up first
    ask: Avisa al responsable de DOC-021 de que debe revisar el plazo de notificación.
    approve: true
    expect:
      database:
        [{ sql: "SELECT documento, destinatario FROM bandeja_salida", rows: [[DOC-021, diego@despacho.example]] }]
