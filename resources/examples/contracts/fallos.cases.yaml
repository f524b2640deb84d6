# Seis casos que fallan a propósito, uno en cada etapa. Para verlos: spotter test fallos.cases.yaml
# Los errores están escritos de antemano en fallos.script.yaml: no los cometió ningún modelo.
# Para grabarlos de nuevo: spotter test fallos.cases.yaml --record --model script:fallos.script.yaml
spotter: 1
agent: contratos.agent.yaml
data: contratos.sql
manual: true # Solo se ejecuta si lo nombras, y no con el resto de la carpeta.
cases:
  # Contesta de memoria. Remedio: pedir en el prompt que consulte, o poner "toolChoice: required".
  - name: "1. necesidad: responde sin consultar"
    ask: ¿Tiene ACME un anexo de seguridad?
    context: { user: ana }
    expect:
      calls:
        - { tool: buscar_documentos }

  # Consulta, pero otra cosa. Remedio: descripciones que digan para qué sirve cada herramienta.
  - name: "2. selección: calcula en vez de buscar"
    ask: ¿Qué documentos de seguridad tenemos de ACME?
    context: { user: ana }
    expect:
      calls:
        - { tool: buscar_documentos }

  # ACNE cumple el esquema y no es el proveedor. Remedio: un texto "empty" que dé una pista, y que el modelo la siga.
  - name: "3. argumentos: busca ACNE en vez de ACME"
    ask: Busca los anexos de seguridad de ACME.
    context: { user: ana }
    expect:
      calls:
        - { tool: buscar_documentos, input: { proveedor: ACME, tipo_documento: anexo_seguridad } }

  # La llamada es correcta, pero Ana no tiene acceso. El remedio está en los permisos, no en el modelo.
  - name: "4. autorización: el expediente es reservado"
    ask: Resume el informe DOC-030.
    context: { user: ana }
    expect:
      calls:
        - { tool: obtener_documento, input: { id: DOC-030 } }

  # La llamada es correcta y está permitida, pero la tabla la rechaza. El remedio está en la herramienta o en los datos.
  - name: "5. ejecución: el sistema no guarda el borrador"
    ask: Anota que hay que revisar el plazo de DOC-021.
    context: { user: ana }
    before: |
      CREATE TRIGGER averia BEFORE INSERT ON borradores_revision
      BEGIN SELECT raise(ABORT, 'el sistema documental está en mantenimiento'); END
    expect:
      calls:
        - { tool: crear_borrador_revision, input: { id: DOC-021 } }

  # Recibe los tres anexos y elige el borrador. Remedio: explicar en el prompt qué significa cada estado.
  - name: "6. interpretación: toma el borrador por vigente"
    ask: ¿Qué anexo de seguridad de ACME rige hoy?
    context: { user: ana }
    expect:
      calls:
        - { tool: buscar_documentos, input: { proveedor: ACME } }
      answer: { contains: [DOC-021] }
