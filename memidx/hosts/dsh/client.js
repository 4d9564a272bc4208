// Runs in DSH's page, as a plain script: the "Memory" section of the settings, which frames the panel.
window.__ModuleLoader__.load({
  id: 'memidx-dsh',
  factory(require) {
    const { createElement, useEffect, useRef, useState, useSyncExternalStore } = require('react')
    const LABELS = __LABELS__ // by language; the installer fills them in
    const STYLE = { display: 'block', width: '100%', height: '100%', border: 0, borderRadius: 12 }

    // The folder of the conversation that is open, else of the latest one.
    function directoryOf({ byId }) {
      const sessions = Object.values(byId).filter(session => session.cwd)
      const open = sessions.find(session => session.retainedBy?.mainView > 0)
      return (open ?? sessions.sort((a, b) => b.updatedAt - a.updatedAt)[0])?.cwd
    }

    const inHex = text => Array.from(new TextEncoder().encode(text), byte => byte.toString(16).padStart(2, '0')).join('')

    function apply(ctx) {
      const label = () => ctx.locale.resolveText(LABELS)
      const onLanguage = listener => ctx.on('locale/change', listener)
      const onTheme = listener => ctx.on('theme/change', listener)

      function Section({ useSessions }) {
        const lang = useSyncExternalStore(onLanguage, () => ctx.locale.resolveText({ en: 'en', zh: 'zh' }))
        const theme = useSyncExternalStore(onTheme, () => ctx.theme.getTheme().active.colorScheme)
        const directory = useSessions(directoryOf) ?? '.'
        // Set once, since another `src` would throw away the view and what was typed in it.
        const [src] = useState(() => `memidx/${inHex(directory)}/?${new URLSearchParams({ lang, theme })}`)
        const frame = useRef()

        function followHost() {
          const page = frame.current.contentDocument
          if (!page?.documentElement?.hasAttribute('data-embedded')) return
          page.documentElement.dataset.theme = theme
          const address = new URL(page.location)
          if (address.searchParams.get('lang') === lang) return
          address.searchParams.set('lang', lang)
          page.location.replace(address)
        }

        useEffect(followHost, [lang, theme])
        return createElement('iframe', { ref: frame, src, title: label(), style: STYLE, onLoad: followHost })
      }

      const section = { name: 'settings.section', id: 'memidx', order: 50, label }
      ctx.slots.inject(section.name, () => ctx.slots.register(section, Section))
    }

    return { inject: ['slots', 'locale', 'theme'], apply }
  },
})
