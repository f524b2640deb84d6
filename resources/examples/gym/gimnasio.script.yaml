# Respuestas escritas de antemano, para ver el bucle sin ningún modelo. Las herramientas sí se ejecutan.
# {result} es lo que acaba de devolver la herramienta.
spotter: 1
turns:
  - ask: ¿Cuánto dura la rutina R002 y qué nivel tiene?
    replies:
      - calls: [{ tool: consultar_rutina, input: { rutina_id: R002 } }]
      - text: "Esto dice el catálogo:\n\n{result}"

  - ask: ¿Qué me puedes decir de la rutina R999?
    replies:
      - calls: [{ tool: consultar_rutina, input: { rutina_id: R999 } }]
      - text: "{result} ¿Te cuento algo de alguna?"

  - ask: Inscribe a Ana en la rutina R003.
    replies:
      - calls: [{ tool: buscar_socios, input: { nombre: Ana } }]
      - calls: [{ tool: inscribir_socio, input: { socio_id: S001, rutina_id: R003 } }]
      - text: "{result}"

  - ask: Cancela la inscripción de Luis en la rutina R002.
    replies:
      - calls: [{ tool: buscar_socios, input: { nombre: Luis } }]
      - calls: [{ tool: cancelar_inscripcion, input: { socio_id: S002, rutina_id: R002 } }]
      - text: "{result}"
