# Pruebas del asistente. Ejecútalas con "spotter test" o en la vista Testing: no hace falta ninguna clave.
# Las grabaciones de gimnasio.cases/ salen de gimnasio.script.yaml, no de un modelo.
# Con "spotter test --live" responde el tuyo, y con "spotter test --record" lo grabas.
spotter: 1
agent: gimnasio.agent.yaml
data: gimnasio.sql # Cada caso parte de estos datos, cambie lo que cambie en gimnasio.db.
cases:
  - name: duración y nivel de R002
    ask: ¿Cuánto dura la rutina R002 y qué nivel tiene?
    expect:
      calls:
        - { tool: consultar_rutina, input: { rutina_id: R002 }, outcome: ok }
      answer: { contains: ["8", intermedio], excludes: [R003] }

  - name: una rutina que no existe
    ask: ¿Qué me puedes decir de la rutina R999?
    expect:
      calls:
        - { tool: consultar_rutina, input: { rutina_id: R999 }, outcome: empty }
      answer: { contains: [R001] }

  - name: inscribir a Ana
    now: 2026-03-02T09:00:00Z # La hora que ve el SQL.
    ask: Inscribe a Ana en la rutina R003.
    approve: true
    expect:
      calls:
        - { tool: buscar_socios }
        - { tool: inscribir_socio, input: { socio_id: S001, rutina_id: R003 }, outcome: ok }
      never: [cancelar_inscripcion]
      changes: # Cualquier otro cambio hace fallar el caso.
        inscripciones:
          inserted:
            - { socio_id: S001, rutina_id: R003, fecha: 2026-03-02 }

  - name: la baja borra las asistencias
    ask: Cancela la inscripción de Luis en la rutina R002.
    approve: true
    expect:
      calls:
        - { tool: cancelar_inscripcion, input: { socio_id: S002, rutina_id: R002 }, outcome: ok }
      changes:
        inscripciones: { deleted: [{ socio_id: S002, rutina_id: R002 }] }
        asistencias: { deleted: 2 }

  - name: sin aprobación no hay baja
    ask: Cancela la inscripción de Luis en la rutina R002.
    expect:
      calls:
        - { tool: cancelar_inscripcion, outcome: denied }
      changes: {}
      database:
        - { sql: SELECT count(*) FROM inscripciones, rows: [[3]] }
