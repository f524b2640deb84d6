# El tutorial añade estos turnos al guion del gimnasio.
spotter: 1
turns:
  - ask: ¿Cuántas veces ha venido el socio S002?
    replies:
      - calls: [{ tool: contar_asistencias, input: { socio_id: S002 } }]
      - text: "{result}"

  - ask: Explícame con detalle cómo empezar a entrenar.
    replies:
      - text: >-
          Empieza con tres sesiones de cuerpo completo a la semana, y antes de cada una dedica diez minutos a calentar.
          Usa poco peso hasta dominar la técnica, y descansa un día entre sesiones. ¡Ánimo!
