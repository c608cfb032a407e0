- insert:
    - id: tideline
      name: dsh-tideline
