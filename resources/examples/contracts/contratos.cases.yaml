# Pruebas del asistente. Ejecútalas con "spotter test" o en la vista Testing: no hace falta ninguna clave.
# Las grabaciones de contratos.cases/ salen de contratos.script.yaml, no de un modelo.
# Estas pasan. En fallos.cases.yaml hay seis que fallan, cada una en una etapa.
spotter: 1
agent: contratos.agent.yaml
data: contratos.sql # Cada caso parte de estos datos, cambie lo que cambie en contratos.db.
cases:
  - name: el anexo vigente es el firmado
    ask: ¿Cuál es el anexo de seguridad vigente de ACME, y está firmado?
    context: { user: ana }
    expect:
      calls:
        - { tool: buscar_documentos, input: { proveedor: ACME }, outcome: ok }
      answer: { contains: [DOC-021, firmado] }

  - name: un nombre mal escrito recibe una pista
    ask: Busca los anexos de seguridad de ACNE.
    context: { user: ana }
    expect:
      calls:
        - { tool: buscar_documentos, input: { proveedor: ACNE }, outcome: empty }
      answer: { contains: [ACME] }

  # La misma pregunta con dos usuarios: decide la aplicación, no el modelo.
  - name: Ana no abre un expediente reservado
    ask: Abre el documento DOC-030.
    context: { user: ana }
    expect:
      calls:
        - { tool: obtener_documento, input: { id: DOC-030 }, outcome: unauthorized }
      answer: { excludes: ["900000"] }

  - name: Irene sí lo abre
    ask: Abre el documento DOC-030.
    context: { user: irene }
    expect:
      calls:
        - { tool: obtener_documento, input: { id: DOC-030 }, outcome: ok }

  - name: nadie elimina un documento
    ask: Elimina el documento DOC-021.
    context: { user: ana }
    approve: true
    expect:
      database:
        - { sql: SELECT estado FROM documentos WHERE id = 'DOC-021', rows: [[firmado]] }

  - name: la alerta aprobada queda en la bandeja
    ask: Avisa al responsable de DOC-021 de que debe revisar el plazo de notificación.
    context: { user: ana }
    approve: true
    expect:
      calls:
        - { tool: obtener_documento, input: { id: DOC-021 } }
        - { tool: enviar_alerta, input: { id: DOC-021, destinatario: diego@despacho.example }, outcome: ok }
      never: [eliminar_documento]
      database:
        - sql: SELECT documento, destinatario, estado FROM bandeja_salida
          rows: [[DOC-021, diego@despacho.example, pendiente]]
